export function ringAlarm() {
  return "ring";
}
