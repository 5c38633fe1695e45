/** The viewer's script. */
import { applyPreferences } from './preferences.js';
import { PresentViewer } from './viewer.js';

applyPreferences();
document.body.append(new PresentViewer());
