/** A long `repr` is one line, in which a diff shows little. This gives each element a line of its own. */

const LONGEST_SHORT_TEXT = 60;
const TOKEN = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\(\)|\[\]|\{\}|, |[^]/g;

function spreadOverLines(text: string): string {
  let depth = 0;
  const newLine = () => `\n${"    ".repeat(depth)}`;
  return text.replace(TOKEN, (token) => {
    if (["(", "[", "{"].includes(token)) {
      depth += 1;
      return token + newLine();
    }
    if (depth > 0 && [")", "]", "}"].includes(token)) {
      depth -= 1;
      return newLine() + token;
    }
    return depth > 0 && token === ", " ? `,${newLine()}` : token;
  });
}

/** Both sides get the same treatment, or their layout would show as a difference. */
export function laidOut(sides: string[]): string[] {
  return sides.some((text) => text.length > LONGEST_SHORT_TEXT) ? sides.map(spreadOverLines) : sides;
}
