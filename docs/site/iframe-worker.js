// The theme searches in a web worker, which browsers refuse to start from a file on disk. This
// runs the worker's script in a hidden frame instead. The theme would fetch such a stand-in from
// a CDN if it did not find one with "iframe-worker" in its name.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    #started;

    constructor(url) {
      super();
      const frame = document.createElement("iframe");
      frame.hidden = true;
      document.body.append(frame);

      const scope = frame.contentWindow;
      scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
      const script = scope.document.createElement("script");
      script.src = url;
      this.#started = new Promise((resolve) => script.addEventListener("load", () => resolve(scope)));
      scope.document.body.append(script);
    }

    async postMessage(data) {
      const scope = await this.#started;
      scope.dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
