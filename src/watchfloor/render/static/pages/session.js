// A session's page. It starts the modules in session/, each of which does one job.
import { find } from "../lib/dom.js";
import { followSession } from "./session/follow.js";
import { startInsides } from "./session/insides.js";
import { startNews, tellingNews } from "./session/news.js";
import { startPaging } from "./session/paging.js";
import { keepPlace } from "./session/place.js";
import { startCopyButton } from "./session/resume.js";
import { refreshRows, startRows } from "./session/rows.js";
import { startSeen } from "./session/seen.js";
import { refreshView, startView } from "./session/view.js";

startSeen();
startCopyButton();

// A session of another machine has neither, and is not followed.
if (find(".rows")) {
  startRows();
  startInsides();
  startPaging();
  startNews();
  await keepPlace();
  followSession(tellingNews(refreshRows));
} else if (find("#view")) {
  const isWhole = await startView();
  followSession(refreshView, { isWhole });
}
