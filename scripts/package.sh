#!/usr/bin/env bash
# package.sh BUILD FOLDER makes the Debian package of a finished build in FOLDER, and prints its path.
set -euo pipefail
umask 022

deploy=$(cd "$(dirname "${BASH_SOURCE[0]}")/../deploy" && pwd)
build=$(realpath "$1")
folder=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# dpkg-shlibdeps expects the layout of a source package.
tree=debian/presentd
DESTDIR=$work/$tree cmake --install "$build" --prefix /usr --strip >/dev/null
install -D -m 644 "$deploy/presentd.service" -t "$tree/lib/systemd/system"
mkdir -p "$tree/etc/presentd" "$tree/DEBIAN"
"$build/bin/presentd" --print-config |
  sed 's|^#data-dir = .*|data-dir = "/var/lib/presentd"|' >"$tree/etc/presentd/presentd.toml"
chmod -R u=rwX,go=rX "$tree"

touch debian/control
mapfile -t programs < <(find "$tree" -path '*/usr/bin/*' -o -name '*.so')
libraries=$(dpkg-shlibdeps --warnings=0 -O "${programs[@]}")
version=$("$build/bin/presentd" --version)
sed -e "s/@VERSION@/${version##* }/" -e "s/@ARCHITECTURE@/$(dpkg --print-architecture)/" \
  -e "s/@SIZE@/$(du -sk "$tree" | cut -f1)/" -e "s/@LIBRARIES@/${libraries#*=}/" \
  "$deploy/debian/control" >"$tree/DEBIAN/control"
install -m 644 "$deploy/debian/conffiles" "$tree/DEBIAN"
install -m 755 "$deploy"/debian/{postinst,prerm,postrm} "$tree/DEBIAN"
(cd "$tree" && find lib usr -type f -exec md5sum {} + >DEBIAN/md5sums)

package=$folder/presentd_${version##* }_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zgzip --build "$tree" "$package" >/dev/null
echo "$package"
