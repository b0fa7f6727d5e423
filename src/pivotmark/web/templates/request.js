// Sending a form to the service, with progress, and without waiting for ever.
const byId = (id) => document.getElementById(id);
const SECONDS_BETWEEN_PINGS = 5;
const SECONDS_OF_SILENCE = 25;
const MOST_SECONDS = 600;

// Resolves to the JSON reply. `onProgress` gets the fraction sent. Only XMLHttpRequest tells that.
function post(route, body, signal, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const giveUp = (cause) => {
      reject(new Error(cause));
      request.abort();
    };
    const pulse = watchPulse(() => giveUp(`the service has not answered for ${SECONDS_OF_SILENCE} seconds; try again, or tell its operator`));
    request.open("POST", route);
    const token = byId("token")?.value.trim();
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.responseType = "json";
    request.timeout = MOST_SECONDS * 1000;
    request.upload.onprogress = (event) => {
      pulse.heard();
      onProgress(event.loaded / event.total);
    };
    request.upload.onload = () => onProgress(1);
    request.onprogress = pulse.heard;
    request.onload = () =>
      request.status === 200 && request.response
        ? resolve(request.response)
        : giveUp(request.response?.error ?? `the service answered with status ${request.status}`);
    request.onerror = () => giveUp("the service did not answer; check your connection, and try again");
    request.ontimeout = () => giveUp(`there was no result in ${MOST_SECONDS / 60} minutes; try fewer files at a time`);
    request.onloadend = pulse.stop;
    signal?.addEventListener("abort", () => giveUp("stopped"));
    request.send(body);
  });
}

// A long check and a hung service look alike, but only the first still answers other requests.
function watchPulse(onSilence) {
  let unanswered = 0;
  const stopped = new AbortController();
  const heard = () => (unanswered = 0);
  const timer = setInterval(() => {
    if (++unanswered * SECONDS_BETWEEN_PINGS >= SECONDS_OF_SILENCE) return onSilence();
    fetch("healthz", { signal: stopped.signal }).then((reply) => reply.status < 500 && heard(), () => {});
  }, SECONDS_BETWEEN_PINGS * 1000);
  const stop = () => {
    clearInterval(timer);
    stopped.abort();
  };
  return { heard, stop };
}
