import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import { render } from "preact";
import { identify } from "./shell/identity";
import { Shell } from "./shell/Shell";

identify();
render(<Shell />, document.body);
