// A job's page.
/* global acquireVsCodeApi, document, drawerOf, window */

const editor = acquireVsCodeApi();
const main = document.querySelector('main');
// For a reload.
editor.setState(JSON.parse(main.querySelector('template').dataset.address));
main.replaceChildren();
const draw = drawerOf(main);

window.addEventListener('message', ({ data }) => draw(data));
main.addEventListener('click', ({ target }) => {
  const action = target.closest('button')?.dataset.action;
  if (action) editor.postMessage(action);
});
editor.postMessage('loaded');
