export { isView, View } from "./view";
