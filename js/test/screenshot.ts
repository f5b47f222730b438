// Draws the built playground as SVG, from the boxes and text that Chromium has laid out: node screenshot.js FILE.svg
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Playground } from "./browser.js";

/** Runs in the page. */
function draw(): string {
  const shapes: string[] = [];
  const escape = (text: string): string => text.replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
  const attributes = (values: Record<string, number | string>): string =>
    Object.entries(values).map(([name, value]) => `${name}="${typeof value === "number" ? Math.round(value * 10) / 10 : value}"`).join(" ");

  const drawText = (text: string, box: DOMRect, style: CSSStyleDeclaration): void => {
    const size = parseFloat(style.fontSize);
    const font = { class: style.fontFamily.includes("monospace") ? "mono" : "sans", "font-size": size, "font-weight": style.fontWeight };
    const place = { x: box.x, y: box.y + box.height / 2 + size * 0.35, textLength: box.width };
    shapes.push(`<text ${attributes({ ...place, ...font, fill: style.color })}>${escape(text).replace(/\s/g, "\u00a0")}</text>`);
  };

  const drawLines = (node: Text, style: CSSStyleDeclaration): void => {
    const boxOf = (from: number, to: number): DOMRect => {
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      return range.getBoundingClientRect();
    };
    const lines = new Map<number, [from: number, to: number]>();
    for (const { index } of node.data.matchAll(/\S/g)) {
      const { y, width } = boxOf(index, index + 1);
      if (width > 0) lines.set(y, [lines.get(y)?.[0] ?? index, index + 1]);
    }
    for (const [from, to] of lines.values()) drawText(node.data.slice(from, to), boxOf(from, to), style);
  };

  const visit = (element: Element): void => {
    const style = getComputedStyle(element);
    const { x, y, width, height } = element.getBoundingClientRect();
    if (!element.checkVisibility() || style.visibility === "hidden" || style.opacity === "0") return;
    const isCheckbox = element instanceof HTMLInputElement;
    const stroke = isCheckbox ? "gray" : parseFloat(style.borderTopWidth) > 0 ? style.borderTopColor : "none";
    const fill = style.backgroundColor.startsWith("rgba") ? "none" : style.backgroundColor;
    if (style.opacity !== "1") shapes.push(`<g opacity="${style.opacity}">`);
    if (fill !== "none" || stroke !== "none") shapes.push(`<rect ${attributes({ x, y, width, height, rx: parseFloat(style.borderRadius), fill, stroke })}/>`);
    if (element instanceof HTMLTextAreaElement) {
      const size = parseFloat(style.fontSize);
      drawText(element.value, new DOMRect(x + parseFloat(style.paddingLeft), y + parseFloat(style.paddingTop), element.value.length * size * 0.6, size * 1.3), style);
    }
    for (const child of element.childNodes) {
      if (child instanceof Element) visit(child);
      else if (child instanceof Text) drawLines(child, style);
    }
    if (style.opacity !== "1") shapes.push("</g>");
  };

  visit(document.documentElement);
  const fonts = ".mono { font-family: Menlo, Consolas, 'DejaVu Sans Mono', monospace } .sans { font-family: system-ui, sans-serif }";
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${innerWidth} ${innerHeight}">\n<style>${fonts}</style>\n${shapes.join("\n")}\n</svg>\n`;
}

const file = process.argv[2] ?? assert.fail("usage: node screenshot.js FILE.svg");
const playground = await Playground.open();
try {
  const lastWords = { "Look for the secret": "API_KEY", "Sum a CSV": "awk", "Run Python": "python3", "Edit many files": "rg DONE" };
  for (const [example, word] of Object.entries(lastWords)) {
    await playground.click(example);
    await playground.see("#history", word);
  }
  await playground.see("#diff .added", "+DONE");
  await playground.page.mouse.move(0, 0);
  await playground.ready();
  writeFileSync(file, await playground.page.evaluate(draw));
} finally {
  await playground.close();
}
