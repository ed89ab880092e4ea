import * as vscode from 'vscode';
import { oneLine } from '../../../base/text';
import { spokenText, type Row } from '../row';

/** How every view draws a row. One with `children` starts open. */
export function toTreeItem(row: Row): vscode.TreeItem {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  const { icon, command } = row;
  const color = icon?.color === undefined ? undefined : new vscode.ThemeColor(icon.color);
  const closed = row.expand ? Collapsed : None;
  const item = new vscode.TreeItem(oneLine(row.label), row.children ? Expanded : closed);
  item.id = row.id;
  item.description = row.description && oneLine(row.description);
  item.tooltip = row.tooltip;
  item.iconPath = icon && new vscode.ThemeIcon(icon.id, color);
  item.contextValue = row.tags?.join(' ');
  // Without it, a screen reader gets the tooltip in place of the row.
  item.accessibilityInformation = { label: oneLine(spokenText(row)) };
  if (command !== undefined) item.command = { command, title: '', arguments: [row] };
  return item;
}
