// A figure that arrives inside HTML, as the Score page's do, and draws itself once it is placed.

import { drawWaiting, showFigure } from "./plots.js";

customElements.define("placed-plot", class extends HTMLElement {
  connectedCallback() {
    showFigure(this, JSON.parse(this.dataset.figure));
    drawWaiting();
  }
});
