// Starts the page.

import { showCaption } from "./caption.js";
import { connectControls } from "./controls.js";
import { byId, make } from "./dom.js";
import { Profile } from "./profile.js";
import { Viewer } from "./viewer.js";

try {
  const profile = new Profile();
  const viewer = new Viewer(profile);
  showCaption(profile);
  connectControls(viewer);
  viewer.show("top-down");
} catch (error) {
  const cause = error instanceof Error ? error.message : error;
  byId("caveats").append(make("li", "caveat", `Cannot show this profile: ${cause}`));
}
