export const byID = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, textContent = "", className = ""): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), { textContent, className });
}

/** The name is for those who hear the page, where "Keep" alone would not say what. */
export function button(text: string, name: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(element("button", text), { ariaLabel: name, title: name, onclick });
}
