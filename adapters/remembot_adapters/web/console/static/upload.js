// Drag-and-drop with progress. Without this script the form still takes one file at a time.

const form = document.querySelector("#upload");
const picker = form.elements.file;
let queue = Promise.resolve();
let pending = 0;

form.classList.add("scripted");
picker.multiple = true;
picker.required = false;
picker.addEventListener("change", () => {
  [...picker.files].forEach(add);
  picker.value = "";
});
form.addEventListener("submit", (event) => event.preventDefault());

// The whole page takes a drop, or a near miss would make the browser open the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") [...event.dataTransfer.files].forEach(add);
  });
}
window.addEventListener("beforeunload", (event) => {
  if (pending) event.preventDefault();
});

function add(file) {
  const row = document.querySelector("#upload-row").content.firstElementChild.cloneNode(true);
  const [name, bar, status, again] = row.children;
  name.textContent = file.name;
  status.textContent = "Waiting…";
  again.addEventListener("click", () => {
    row.remove();
    add(file);
  });
  form.querySelector(".uploads").append(row);
  pending += 1;
  queue = queue.then(async () => {
    const { ok, text } = await send(file, bar, status);
    pending -= 1;
    bar.remove();
    status.textContent = text;
    row.className = ok ? "good" : "bad";
    again.hidden = ok;
    if (ok) await refreshList();
    else if (text.includes(" option")) form.querySelector("details").open = true;
  });
}

function send(file, bar, status) {
  if (file.size > Number(form.dataset.largest)) return { ok: false, text: form.dataset.tooLarge };
  const body = new FormData(form);
  body.set("file", file);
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
