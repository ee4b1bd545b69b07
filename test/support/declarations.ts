// The built package, as a user's compiler and editor see it.
import { join, relative } from "node:path";
import ts from "typescript";
import { ROOT } from "./launch";

const DIST = join(ROOT, "dist");
const DECLARATIONS = join(DIST, "index.d.ts");

/** One strict program of these files, in which "rankwire" is the built package. */
export function compile(files: string[]): ts.Program {
  const { options } = ts.convertCompilerOptionsFromJson(
    {
      strict: true,
      noEmit: true,
      target: "es2023",
      lib: ["es2023", "esnext.disposable"],
      module: "node20",
      types: ["node"],
      typeRoots: ["node_modules/@types"],
      paths: { rankwire: [DECLARATIONS], "rankwire/client": [join(DIST, "clients/typescript/index.d.ts")] },
    },
    ROOT,
  );
  return ts.createProgram([DECLARATIONS, ...files], options);
}

export function typeErrors(program: ts.Program, path: string): string[] {
  const file = program.getSourceFile(path);
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
    ({ start, messageText }) =>
      `line ${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`,
  );
}

/** Each export and each of its public members, as "file: name", and whether it has a doc comment. */
export function publicNames(program: ts.Program): Map<string, boolean> {
  const checker = program.getTypeChecker();
  const names = new Map<string, boolean>();
  const note = (symbol: ts.Symbol): void => {
    const declaration = symbol.declarations?.[0];
    const path = declaration?.getSourceFile().fileName;
    if (!path?.startsWith(DIST) || symbol.name.startsWith("#")) return;
    if (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier) return;
    const owner = ts.findAncestor(declaration.parent, (node) => node.name !== undefined)?.name.getText();
    const name = [owner, checker.symbolToString(symbol)].filter(Boolean).join(".");
    const key = `${relative(DIST, path)}: ${name}`;
    // An editor shows the comment of the function that a property holds, and that of any member of a union.
    const sources = [symbol, ...checker.getTypeOfSymbol(symbol).getCallSignatures()];
    names.set(
      key,
      names.get(key) || sources.some((source) => source.getDocumentationComment(checker).length > 0),
    );
  };
  const entry = checker.getSymbolAtLocation(program.getSourceFile(DECLARATIONS));
  for (const alias of checker.getExportsOfModule(entry)) {
    const symbol = checker.getAliasedSymbol(alias);
    note(symbol);
    const types = [checker.getDeclaredTypeOfSymbol(symbol), checker.getTypeOfSymbol(symbol)];
    for (const type of types.flatMap((type) => (type.isUnion() ? type.types : [type])))
      checker.getPropertiesOfType(type).forEach(note);
  }
  return names;
}

/** The members that an exported class or interface declares or inherits. A symbol is named as "Symbol.dispose". */
export function declaredMembers(program: ts.Program, exported: string): string[] {
  const checker = program.getTypeChecker();
  const entry = checker.getSymbolAtLocation(program.getSourceFile(DECLARATIONS));
  const alias = checker.getExportsOfModule(entry).find(({ name }) => name === exported);
  return checker
    .getPropertiesOfType(checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(alias)))
    .map((member) => checker.symbolToString(member).replace(/^\[(.*)\]$/, "$1"))
    .filter((name) => !name.startsWith("#"));
}
