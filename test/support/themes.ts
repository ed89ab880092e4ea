import { WANTS_SCREENSHOTS } from './screenshots';
import type { EditorWindow } from './window';

/** With these, the editor follows the system's theme, and no open prompt is disturbed. */
export const FOLLOW_SYSTEM = {
  'window.autoDetectColorScheme': true,
  'workbench.preferredDarkColorTheme': 'Dark Modern',
  'workbench.preferredLightColorTheme': 'Light Modern',
};

const THEMES = {
  light: { colorScheme: 'light', forcedColors: 'none', name: 'vs' },
  contrast: { colorScheme: 'dark', forcedColors: 'active', name: 'hc-black' },
  dark: { colorScheme: 'dark', forcedColors: 'none', name: 'vs-dark' },
} as const;

export type Theme = keyof typeof THEMES;

/** High contrast comes with forced colours, as it does on Windows. */
async function useTheme({ page }: EditorWindow, theme: Theme): Promise<void> {
  const { name, ...media } = THEMES[theme];
  await page.emulateMedia(media);
  await page.locator(`.monaco-workbench.${name}`).waitFor();
}

/** Runs `check` in each theme, and takes a screenshot there if they are wanted. */
export async function inEachTheme(
  editor: EditorWindow,
  name: string,
  check?: (theme: Theme) => Promise<unknown>,
): Promise<void> {
  if (!check && !WANTS_SCREENSHOTS) return;
  for (const theme of Object.keys(THEMES) as Theme[]) {
    await useTheme(editor, theme);
    await check?.(theme);
    await editor.screenshot(`${name}-${theme}`);
  }
}
