import type { Dialogs } from '../dialogs';
import { askText, choose, chooseAny, chooseSome } from './ask';
import { confirm, notify } from './messages';
import { withLateProgress, withProgress, withTransferProgress } from './progress';

export const dialogs: Dialogs = {
  choose,
  chooseSome,
  chooseAny,
  askText,
  confirm,
  notify,
  withProgress,
  withLateProgress,
  withTransferProgress,
};
