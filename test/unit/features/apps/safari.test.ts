import assert from 'node:assert/strict';
import { isOnlyUser } from '../../../../src/features/apps/gate/safari';

describe("a Mac's home folders", () => {
  it('tell whether somebody else logs in to it', () => {
    const usual = ['.localized', 'Shared', 'me'];
    assert.equal(isOnlyUser(usual, '/Users/me'), true);
    assert.equal(isOnlyUser([...usual, 'Guest'], '/Users/me'), false);
  });
});
