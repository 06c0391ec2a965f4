// Drag-and-drop with progress. Without this script the form still takes one file at a time.

const form = document.querySelector("#upload");
const picker = form.elements.file;
let queue = Promise.resolve();
let pending = 0;

form.classList.add("scripted");
// Here options belong to one file's row, so that none is left over for the next file.
form.querySelector("details").remove();
picker.multiple = true;
picker.required = false;
picker.addEventListener("change", () => {
  [...picker.files].forEach((file) => add(file));
  picker.value = "";
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.closest(".uploads li")?.querySelector("button").click(); // Enter in a row's option
});

// The whole page takes a drop, or a near miss would make the browser open the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") [...event.dataTransfer.files].forEach((file) => add(file));
  });
}
window.addEventListener("beforeunload", (event) => {
  if (pending) event.preventDefault();
});

function add(file, fields = {}, earlierRow = null) {
  const row = copyOf("#upload-row").firstElementChild;
  const [name, bar, status, choices] = row.children;
  name.textContent = file.name;
  status.textContent = "Waiting…";
  if (earlierRow) earlierRow.replaceWith(row);
  else form.querySelector(".uploads").append(row);

  function offer(template) {
    choices.replaceChildren(copyOf(template));
    for (const input of choices.querySelectorAll("input")) input.value = fields[input.name] ?? "";
  }
  choices.addEventListener("click", (event) => {
    const choice = event.target.closest("button")?.value;
    if (choice === undefined) return;
    if (choice === "skip") return row.remove();
    if (choice === "options") {
      fields = { ...fields, same_name: "replace" };
      return offer("#upload-options");
    }
    const typed = [...choices.querySelectorAll("input")].map((input) => [input.name, input.value]);
    add(file, { ...fields, ...Object.fromEntries(typed), ...(choice && { same_name: choice }) }, row);
  });

  pending += 1;
  queue = queue.then(async () => {
    const { ok, text, taken, name: storedAs } = await send(file, fields, bar, status);
    pending -= 1;
    bar.remove();
    status.textContent = text;
    row.className = ok ? "good" : taken ? "caution" : "bad";
    offer(ok ? "#upload-added" : taken ? "#upload-taken" : "#upload-options");
    if (!ok) return;
    name.textContent = storedAs;
    file = new File([file], storedAs); // reading it again must replace this copy, not its namesake
    await refreshList();
  });
}

function copyOf(template) {
  return document.querySelector(template).content.cloneNode(true);
}

function send(file, fields, bar, status) {
  if (file.size > Number(form.dataset.largest)) return { ok: false, text: form.dataset.tooLarge };
  const body = new FormData();
  for (const entry of Object.entries({ csrf: form.elements.csrf.value, ...fields, file })) body.set(...entry);
  const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
  request.open("POST", form.action);
  request.setRequestHeader("Accept", "application/x-ndjson");
  status.textContent = "Uploading…";
  request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
  request.upload.onload = () => bar.removeAttribute("value");
  request.onprogress = () => {
    const text = lastLine(request)?.text;
    if (text && text !== status.textContent) status.textContent = text;
  };
  return new Promise((resolve) => {
    request.onloadend = () => {
      const line = lastLine(request);
      resolve(line && "ok" in line ? line : { ok: false, text: failure(request.status) });
    };
    request.send(body);
  });
}

function lastLine(request) {
  try {
    return JSON.parse(request.responseText.split("\n").at(-2));
  } catch {
    return null;
  }
}

function failure(status) {
  if (status === 401 || status === 403) return "Your session has ended. Sign in again, and reload this page.";
  if (status === 413) return "A proxy in front of the bot refuses a file of this size.";
  if (status === 0) return "It could not be sent: the bot is out of reach, or this is a folder.";
  return "Something went wrong. The bot's log has the details.";
}

async function refreshList() {
  const response = await fetch(new URL("../knowledge", form.action)).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text().catch(() => ""), "text/html");
  const list = page.querySelector("#documents");
  if (list) document.querySelector("#documents").replaceWith(list);
}
