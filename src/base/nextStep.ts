/**
 * The operations that an error's next step may name. The error says what to do in words that hold
 * anywhere, and each host adds how: a command of the palette, or of the terminal.
 */
export type Action =
  | 'addCluster'
  | 'attach'
  | 'cancel'
  | 'chooseKey'
  | 'connect'
  | 'diagnoseAttach'
  | 'download'
  | 'editCluster'
  | 'editPresets'
  | 'manageTokens'
  | 'newJobScript'
  | 'newPreset'
  | 'openShellOnNode'
  | 'removeAll'
  | 'setProjectFolder'
  | 'showSpace'
  | 'submitWithOptions';
