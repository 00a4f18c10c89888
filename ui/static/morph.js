// Turns a part of the page into the server's new version of it.

// Changes as little as it can, so that focus, scrolling and half-typed text survive.
export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("output")) return;
  const isUsers = (name) => name === "open" || (old.matches(".box") && name === "tabindex");
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isUsers(name)) old.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  const ids = new Set(children.map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let cursor = old.firstChild;
  for (const child of children) {
    let match = cursor;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (match?.nodeName !== child.nodeName || match.id !== child.id) {
      old.insertBefore(child, cursor);
      continue;
    }
    while (cursor !== match) cursor = drop(cursor);
    cursor = match.nextSibling;
    morph(match, child);
  }
  while (cursor) cursor = drop(cursor);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}
