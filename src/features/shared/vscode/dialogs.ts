import type { Dialogs } from '../dialogs';
import { askText, choose, chooseAny, chooseSome } from './ask';
import { confirm, notify } from './messages';
import {
  withLateProgress,
  withProgress,
  withStatusProgress,
  withTransferProgress,
} from './progress';

export const dialogs: Dialogs = {
  choose,
  chooseSome,
  chooseAny,
  askText,
  confirm,
  notify,
  withProgress,
  withStatusProgress,
  withLateProgress,
  withTransferProgress,
};
