export function isLeapYear(n) {
  return n % 4 === 0;
}
