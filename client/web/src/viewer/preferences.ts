/** The theme and the language: the browser's own, until the reader picks the other one. */

const THEME_KEY = 'presentd.theme';
const LANGUAGE_KEY = 'presentd.language';
const root = document.documentElement;
export const systemDark = matchMedia('(prefers-color-scheme: dark)');

export function applyPreferences(): void {
  root.style.colorScheme = localStorage.getItem(THEME_KEY) ?? '';
  root.lang =
    localStorage.getItem(LANGUAGE_KEY) ??
    (/^(en|zh)\b/.test(navigator.language) ? navigator.language : 'en');
}

export function isDark(): boolean {
  return root.style.colorScheme ? root.style.colorScheme === 'dark' : systemDark.matches;
}

export function switchTheme(): void {
  const dark = !isDark();
  if (dark === systemDark.matches) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, dark ? 'dark' : 'light');
  applyPreferences();
}

export function switchLanguage(): void {
  localStorage.setItem(LANGUAGE_KEY, root.lang.startsWith('zh') ? 'en' : 'zh-CN');
  applyPreferences();
}
