import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseFully, type EdfDocument, type Value } from '../../../src/languages/edf/document';
import { parsePlain } from '../../../src/languages/edf/plain';

const ofValue = (node: Value): unknown =>
  node.type === 'TOMLArray'
    ? [node.range, node.elements.map(ofValue)]
    : [node.range, 'kind' in node && [node.kind, node.value]];
const essence = ({ entries, headers }: EdfDocument) => ({
  headers,
  entries: entries.map((entry) => ({ ...entry, value: ofValue(entry.value) })),
});

describe('the quick reader of plain EDFs', () => {
  it('reads a file as the full parser does, or leaves it to that', () => {
    const key = fc.array(fc.constantFrom('a', 'b', 'env', '1-x'), { minLength: 1, maxLength: 3 });
    const value = fc.constantFrom('"é #"', '""', 'true', 'false', '[]', '["a" , # c\n"b",\r\n]');
    const line = fc.oneof(
      fc.tuple(key, value).map(([parts, text]) => `${parts.join('.')} = ${text}`),
      fc.constantFrom('[env]', '[a] # c', '# c', '', '\t'),
    );
    const damage = fc.string({ unit: fc.constantFrom(...'"\'\\[],.=# \r\n\0\x7fa'), maxLength: 2 });
    let read = 0;
    fc.assert(
      fc.property(fc.array(line, { maxLength: 6 }), fc.nat(), damage, (lines, at, insert) => {
        const whole = lines.join('\n');
        const cut = at % (whole.length + 1);
        const text = whole.slice(0, cut) + insert + whole.slice(cut);
        const quick = parsePlain(text);
        if (!quick) return;
        const full = parseFully(text);
        assert.ok('entries' in full, 'it took a file that is not TOML');
        assert.deepEqual(essence(quick), essence(full));
        read++;
      }),
      { seed: 1, numRuns: 5000 },
    );
    assert.ok(read > 1000, `it read only ${read}`);
  });
});
