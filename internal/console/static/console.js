// @ts-check
// Keeps the page current and adds keys. The server renders everything, and links work without this.

/** The least time between two requests, in milliseconds, and the time before a failed one is repeated. */
const FRAME = 150, RETRY = 2000;

let following = new AbortController();

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * Shows the page at the current address, and then each newer version of it. The server
 * holds a request until the page differs from the version that the request names.
 * @param {() => void} [shown] is called once, when the first version is in place.
 */
async function follow(shown) {
  following.abort();
  const { signal } = (following = new AbortController());
  for (let version = ""; !signal.aborted && !document.hidden; ) {
    let pause = FRAME;
    try {
      const response = await fetch(location.href, { signal, headers: { "If-None-Match": version } });
      if (response.status !== 304) {
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        const main = fresh.querySelector("main");
        if (!main) throw new Error(`the server answered ${response.status}`);
        morph(/** @type {Element} */ (document.querySelector("main")), main);
        document.title = fresh.title;
        version = response.headers.get("ETag") ?? "";
        shown?.();
        shown = undefined;
      }
      report("live", "Live");
    } catch {
      if (signal.aborted) return;
      report("lost", "Reconnecting");
      pause = RETRY;
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** @param {string} state @param {string} text */
function report(state, text) {
  const connection = byId("connection");
  if (connection && connection.className !== state) Object.assign(connection, { className: state, textContent: text });
}

/**
 * Makes a node like another in place, so that focus, selection and scrolling survive.
 * @param {Node} old @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  /** @param {Node} node */
  const keyOf = (node) => node.nodeName + (node instanceof Element ? "#" + node.id : "");
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...old.childNodes].reverse()) {
    const key = keyOf(child);
    spare.get(key)?.push(child) ?? spare.set(key, [child]);
  }
  const children = [...fresh.childNodes].map((child) => {
    const match = spare.get(keyOf(child))?.pop();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const child of children) {
    // Moving an element would cost it its focus, so the text in its way is moved instead.
    while (next instanceof Text && child instanceof Element && child.parentNode === old) {
      const text = next;
      next = text.nextSibling;
      text.remove();
    }
    if (child === next) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}

/**
 * Scrolls a resource to the middle of its box if it is not wholly in sight there. The page stays where it is.
 * @param {Element?} resource
 */
function centre(resource) {
  const box = resource?.closest(".canvas, .tiles");
  if (!resource || !box) return;
  const inner = resource.getBoundingClientRect(), outer = box.getBoundingClientRect();
  if (inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollBy(inner.x - outer.x + (inner.width - outer.width) / 2, inner.y - outer.y + (inner.height - outer.height) / 2);
  }
}

/** Brings what is picked into view, which on a narrow window is below the graph. */
function reveal() {
  for (const picked of document.querySelectorAll("[data-step][aria-current]")) centre(picked);
  const inspector = byId("inspector");
  if (!inspector) return;
  inspector.scrollTop = 0;
  if (inspector.getBoundingClientRect().top > innerHeight - 120) inspector.scrollIntoView({ block: "nearest" });
}

/**
 * Moves the focus to the nearest resource in a direction.
 * @param {Element} from @param {number} dx @param {number} dy
 */
function step(from, dx, dy) {
  const origin = from.getBoundingClientRect();
  let nearest = from, least = Infinity;
  for (const other of from.parentElement?.querySelectorAll("[data-step]") ?? []) {
    const box = other.getBoundingClientRect(), x = box.x - origin.x, y = box.y - origin.y;
    const ahead = x * dx + y * dy, distance = ahead + 3 * Math.abs(x * dy + y * dx);
    if (ahead > 8 && distance < least) [nearest, least] = [other, distance];
  }
  /** @type {HTMLElement} */ (nearest).focus();
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const before = document.querySelector("[data-step][aria-current]");
  history.pushState(null, "", link.getAttribute("href"));
  follow(() => {
    reveal();
    if (!link.isConnected) (byId("inspector") ?? /** @type {HTMLElement?} */ (before))?.focus();
  });
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.id !== "search") return;
  const address = new URL(location.href);
  address.searchParams.set("q", target.value);
  address.searchParams.delete("skip");
  // The server takes a query that holds X-Amz- for a request to a bucket.
  history.replaceState(null, "", address.search.replaceAll("X-Amz-", "X-Amz%2D"));
  follow(() => centre(document.querySelector(".node:not(.unmatched)")));
});

document.addEventListener("submit", (event) => event.preventDefault());

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target.matches("#search") || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {Record<string, [number, number]>} */
  const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (event.key in directions && target.matches("[data-step]")) step(target, ...directions[event.key]);
  else if (event.key === "i" && byId("inspector")) byId("inspector")?.focus();
  else if (event.key === "/" && byId("search")) byId("search")?.focus();
  else if (event.key === "Escape") byId("close")?.click();
  else return;
  event.preventDefault();
});

const root = document.documentElement, theme = byId("theme");
root.dataset.theme = localStorage.getItem("theme") ?? "";
theme?.removeAttribute("hidden");
theme?.addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", (root.dataset.theme = chosen === system ? "" : chosen));
});

// A hidden tab asks for nothing: a browser has only six connections to a server.
document.addEventListener("visibilitychange", () => follow());
addEventListener("popstate", () => {
  const search = byId("search");
  if (search instanceof HTMLInputElement) search.value = new URL(location.href).searchParams.get("q") ?? "";
  follow();
});
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
centre(document.querySelector(".node.bad, .node.cyclic") ?? document.querySelector(".node"));
reveal();
follow();
