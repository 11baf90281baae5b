// What differs between a browser and a webview of VS Code.

/**
 * @typedef {object} Host
 * @property {() => { address: string, pose?: Pose }} recall
 * @property {(address: string, pose: Pose) => void} remember
 * @property {(place: string) => void} [open] Shows a definition.
 */

/** The address is the URL's fragment, so that it can be passed on and Back works. @returns {Host} */
function browserHost() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => document.body.classList.toggle("dark", prefersDark.matches);
  prefersDark.addEventListener("change", follow);
  follow();
  let last = location.hash.slice(1);
  return {
    recall: () => ({ address: (last = location.hash.slice(1)) }),
    remember(address) {
      if (address !== last) location.hash = last = address;
    },
  };
}

/** The editor loads the page anew after each change. @param {NonNullable<typeof acquireVsCodeApi>} acquire @returns {Host} */
function editorHost(acquire) {
  const editor = acquire();
  return {
    recall: () => editor.getState() ?? { address: "" },
    remember(address, pose) {
      editor.setState({ address, pose });
    },
    open(place) {
      editor.postMessage({ place });
    },
  };
}
