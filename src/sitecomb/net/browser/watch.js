// Runs before a page's own scripts, and tells the crawler whether the page has settled.
(() => {
  // WebRTC is the one way out that is neither intercepted nor sent to the proxy.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  window.open = () => null;

  const timers = new Map();
  const { setTimeout: start, clearTimeout: clear } = window;
  let generation = 0;
  window.setTimeout = (callback, delay = 0, ...rest) => {
    if (typeof callback !== "function") return start(callback, delay, ...rest);
    const own = generation + 1;
    const id = start(() => {
      timers.delete(id);
      generation = own;
      try {
        callback.apply(window, rest);
      } finally {
        generation = 0;
      }
    }, delay);
    // A timer that keeps setting itself again is a clock or a poll, and is not waited for.
    if (own <= 3) timers.set(id, Number(delay) || 0);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };

  // The crawler sees a request later than the page makes it, and its end sooner than the page does.
  const requested = new Map();
  let pending = 0;
  const track = (url) => {
    // The same URL a third time, but for a clock in it, is polling, which is not waited for.
    const key = String(url).replace(/\d[\d.]{9,}/g, "");
    requested.set(key, (requested.get(key) ?? 0) + 1);
    if (requested.get(key) > 2) return () => {};
    pending++;
    return () => pending--;
  };
  const { fetch: request } = window;
  window.fetch = (resource, ...rest) => {
    const end = track(resource?.url ?? resource);
    return request(resource, ...rest).finally(end);
  };
  const { open, send } = XMLHttpRequest.prototype;
  const opened = new WeakMap();
  XMLHttpRequest.prototype.open = function (...parts) {
    opened.set(this, parts[1]);
    return open.apply(this, parts);
  };
  XMLHttpRequest.prototype.send = function (...parts) {
    send.apply(this, parts);
    if (this.readyState !== XMLHttpRequest.DONE)
      this.addEventListener("loadend", track(opened.get(this)), { once: true });
  };

  // Frameworks start a transition a frame or two later, and a busy machine draws few frames.
  const { requestAnimationFrame: onFrame } = window;
  let wantsFrame = false;
  window.requestAnimationFrame = (callback) => ((wantsFrame = true), onFrame(callback));
  const drawFrames = async () => {
    for (let left = 3; wantsFrame && left--; ) {
      wantsFrame = false;
      await new Promise((next) => (onFrame(next), start(next, 1000)));
    }
  };

  // When each worker was started or asked, until it answers.
  const asked = new Map();
  window.Worker = class Worker extends window.Worker {
    constructor(...parts) {
      super(...parts);
      asked.set(this, performance.now());
      for (const end of ["message", "error"]) this.addEventListener(end, () => asked.delete(this));
    }
    postMessage(...parts) {
      asked.set(this, performance.now());
      super.postMessage(...parts);
    }
  };
  const timeLeft = ({ playState, effect, currentTime }) =>
    playState === "running" ? effect?.getComputedTiming().endTime - currentTime : Infinity;
  const isWorking = (patience) =>
    [...asked.values()].some((time) => performance.now() - time < patience) ||
    document.getAnimations().some((animation) => timeLeft(animation) < patience);

  const childrenOf = (node) => {
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };
  const isSpent = (node) =>
    ["noscript", "style"].includes(node.localName) ||
    (node.localName === "script" && !node.type.includes("ld+json"));

  // A copy in a document that runs nothing, with shadow roots and slots as a reader sees them.
  const copy = (node, inert) => {
    const made = inert.importNode(node, false);
    for (const child of childrenOf(node)) if (!isSpent(child)) made.appendChild(copy(child, inert));
    return made;
  };
  const textOf = (node, skipped = []) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (isSpent(node) || node.localName === "script" || skipped.includes(node.localName)) return "";
    return Array.from(childrenOf(node), (child) => textOf(child, skipped)).join("");
  };
  const FRAME = ["nav", "header", "footer", "aside", "button", "dialog", "h1", "h2", "h3"];
  const SPINNERS = `[aria-busy=true], [role=progressbar], progress, [class*=spinner i],
    [class*=skeleton i], [class*=loader i], [class*=loading i], [class*=animate-pulse],
    [class*=animate-spin]`;
  const SHORT = 200;
  const THIN = 1000;

  Object.defineProperty(window, "__sitecomb", {
    value: {
      state: async (placeholder) => {
        await drawFrames();
        const text = document.body ? textOf(document.body).replace(/\s+/g, "") : "";
        const undrawn = placeholder !== null && (text === "" || text === placeholder);
        // Its content may wait to be scrolled to.
        if (undrawn) scrollTo(0, document.documentElement?.scrollHeight);
        const main = document.querySelector("main, [role=main]");
        const region = main ?? document.body;
        const content = region ? textOf(region, FRAME).replace(/\s+/g, "") : "";
        const isShown = (node) => node.checkVisibility?.({ visibilityProperty: true });
        return {
          undrawn: undrawn || (placeholder !== null && main !== null && !textOf(main).trim()),
          content: content.slice(0, SHORT),
          hasSpinner:
            content.length < SHORT && [...(region?.querySelectorAll(SPINNERS) ?? [])].some(isShown),
          // When a worker answers or an animation ends, content may come or a notice may go.
          pending: pending > 0 || isWorking(content.length < THIN ? 3000 : 1000),
          // Without digits, so that a clock or a counter does not keep the page unsettled.
          letters: text.replace(/\d+/g, "").length,
          shortestTimer: Math.min(1e9, ...timers.values()),
          parsed: document.readyState !== "loading",
          loaded: document.readyState === "complete",
        };
      },
      html: () => {
        const inert = document.implementation.createHTMLDocument();
        return ("<!DOCTYPE html>" + copy(document.documentElement, inert).outerHTML).toWellFormed();
      },
    },
  });
})();
