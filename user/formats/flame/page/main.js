// Starts the page.

import { showAccounts, showHeading } from "./caption.js";
import { connectControls } from "./controls.js";
import { Recording } from "./recording.js";
import { Viewer } from "./viewer.js";

try {
  const recording = new Recording();
  const viewer = new Viewer(recording);
  showHeading(recording.about);
  connectControls(viewer);
  viewer.render();
  viewer.takeKeyboard();
} catch (error) {
  const cause = error instanceof Error ? error.message : error;
  showAccounts([{ side: "", text: `Cannot show this profile: ${cause}`, hasGaps: true }]);
}
