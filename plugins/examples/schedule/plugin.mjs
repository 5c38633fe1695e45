// A process plugin: it answers each line of standard input, and exits when the input ends.
import { createInterface } from "node:readline";

/** @typedef {{ start: string, end: string, activity: string }} Slot */
/** @typedef {{ path: string, code: string, message: string }} Violation */

/**
 * Times are HH:MM, so they compare as text.
 * @param {Slot[]} slots
 * @returns {Violation[]}
 */
function check(slots) {
  const violations = [];
  for (const [i, { start, end }] of slots.entries()) {
    if (end <= start) {
      const message = "This slot must end after it starts.";
      violations.push({ path: `/slots/${i}/end`, code: "backwards", message });
    }
    if (i > 0 && start < slots[i - 1].end) {
      const message = "This slot starts before the one above it ends. Move or shorten one.";
      violations.push({ path: `/slots/${i}/start`, code: "overlap", message });
    }
  }
  return violations;
}

/**
 * Keeps a model's text from becoming markup. A bare address would take in a backslash before a <.
 * @param {string} text
 */
const escape = (text) =>
  text.replace(/[\\`*_[\]>|~&]/g, "\\$&").replaceAll("<", "&lt;").replace(/[\0- ]+/g, " ");

/** @param {Slot[]} slots */
const render = (slots) =>
  slots.map((slot) => `- **${slot.start}–${slot.end}** ${escape(slot.activity)}`).join("\n");

/** @param {{ method: string, render: boolean, block: { slots: Slot[] } }} request */
function answer(request) {
  if (request.method === "hello") return { protocol: 1, type: "schedule", version: "1.0.0" };
  const { slots } = request.block;
  return { violations: check(slots), markdown: request.render ? render(slots) : undefined };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ id: request.id, ...answer(request) })}\n`);
}
