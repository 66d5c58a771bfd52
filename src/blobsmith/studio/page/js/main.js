import { gainAccess } from "./access.js";
import { call } from "./api.js";
import { startEditor } from "./editor.js";
import { startHome } from "./home.js";
import { fail } from "./status.js";
import { startTheme } from "./theme.js";

startTheme();
// A page that the browser kept for the Back button would show a project as it once was.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

await gainAccess();
const id = new URLSearchParams(location.search).get("project");
const opened =
  id &&
  (await Promise.all([
    call("GET", `/${encodeURIComponent(id)}`),
    call("GET", "/api/controls"),
  ]).catch((error) => fail("The project could not be opened", error)));

document.body.dataset.screen = opened ? "editor" : "home";
if (opened) startEditor(...opened);
else startHome();
