// Starts the page.

import { showAccounts, showCaption } from "./caption.js";
import { connectControls } from "./controls.js";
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
  showAccounts(`Cannot show this profile: ${cause}`, true);
}
