// The form of filters above a list.
import { find, make } from "../lib/dom.js";
import { serverUrl } from "../lib/server.js";

/** Keep a filter that is not set out of the address. */
function dropEmptyFilters({ formData }) {
  for (const [name, value] of [...formData]) {
    if (!value) formData.delete(name);
  }
}

/** Offer only the chosen project's branches. If the server does not answer, the menu stays as it is. */
async function narrowBranches(project, branch) {
  const asked = project.value;
  const response = await fetch(serverUrl(`api/choices?${new URLSearchParams({ project: asked })}`)).catch(() => null);
  if (!response?.ok) return;
  const { branches } = await response.json();
  if (project.value !== asked) return; // Another was chosen meanwhile.

  const chosen = branch.value;
  const [any] = branch.options;
  branch.replaceChildren(any, ...branches.map((name) => make("option", { value: name }, name)));
  branch.value = branches.includes(chosen) ? chosen : "";
}

/** Make the form say what the list below it shows, also after Back, when a browser keeps what was last chosen. */
function startFilters(form) {
  const project = find("[name=project]", form);
  const branch = find("[name=branch]", form);
  const drawnBranches = branch ? [...branch.options] : [];

  form.addEventListener("formdata", dropEmptyFilters);
  if (project && branch) project.addEventListener("change", () => narrowBranches(project, branch));
  window.addEventListener("pageshow", ({ persisted }) => {
    // A page that is loaded anew needs nothing, since the form has `autocomplete="off"`.
    if (!persisted) return;
    branch?.replaceChildren(...drawnBranches);
    form.reset();
  });
}

startFilters(find(".filters"));
