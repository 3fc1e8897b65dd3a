// Sends the camera's picture once a second, for as long as its run is on show.
const LONGEST_SIDE = 640;
const [button, problem] = ["button", "p"].map((part) => element.querySelector(part));
const canvas = document.createElement("canvas");
const player = () => document.querySelector("#player video");
const shown = () => document.querySelector("#video-tab .shown")?.dataset ?? {};
let stream, timer, runBefore, asked;

async function start() {
  try {
    stream = await navigator.mediaDevices.getUserMedia({ video: true });
  } catch {
    problem.textContent = "The camera cannot be opened; allow it for this page, which must be on localhost or HTTPS.";
    problem.hidden = false;
    return;
  }
  Object.assign(player(), { srcObject: stream, controls: false, muted: true }).play();
  stream.getVideoTracks()[0].addEventListener("ended", finish);
  [runBefore, asked, timer, problem.hidden] = [shown().run, false, setInterval(send, 1000), true];
  button.textContent = "Close the camera and sum up";
}

function send() {
  const { run, live } = shown();
  const { videoWidth: width, videoHeight: height } = player();
  if (run === runBefore) {
    // The last camera run may still be summing up.
    if (!asked && live === undefined) trigger("submit");
    asked ||= live === undefined;
    return;
  }
  if (live === undefined) return close();
  if (!width) return;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  Object.assign(canvas, { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(player(), 0, 0, canvas.width, canvas.height);
  trigger("input", { jpeg: canvas.toDataURL("image/jpeg", 0.85).split(",")[1] });
}

function close() {
  clearInterval(timer);
  for (const track of stream.getTracks()) track.stop();
  stream = undefined;
  Object.assign(player(), { srcObject: null, controls: true, muted: false });
  button.textContent = "Watch the camera";
}

function finish() {
  close();
  trigger("stop");
}

button.addEventListener("click", async () => {
  button.disabled = true;
  await (stream ? finish() : start());
  button.disabled = false;
});
