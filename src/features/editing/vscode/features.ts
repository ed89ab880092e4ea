import type * as vscode from 'vscode';
import type { Disposable } from '../../../base/emitter';
import type { Cluster } from '../../../cluster/cluster';
import type { Template } from '../../../languages/sbatch/templates';
import type { Workbench } from '../../workbench';
import { KnownFacts } from '../knownFacts';
import { checkOnCluster, chooseTargetCluster, newEdf, newJobScript, openTemplate } from './actions';
import { registerCodeActions } from './codeActions';
import { Diagnostics } from './diagnostics';
import { registerProviders } from './providers';
import { Target } from './target';

export interface Features extends Disposable {
  newJobScript(): Promise<void>;
  newEdf(): Promise<void>;
  openTemplate(template: Template, cluster: Cluster): Promise<void>;
  checkOnCluster(uri?: unknown): Promise<void>;
  chooseTargetCluster(): Promise<void>;
}

export function startFeatures(workbench: Workbench, context: vscode.ExtensionContext): Features {
  const facts = new KnownFacts(context.globalStorageUri.fsPath, workbench.log);
  const target = new Target(workbench, facts, context.workspaceState);
  const diagnostics = new Diagnostics(target);
  const services = { workbench, target, diagnostics };
  const parts = [target, diagnostics, registerProviders(target), registerCodeActions(diagnostics)];
  return {
    newJobScript: () => newJobScript(services),
    newEdf,
    openTemplate: (template, cluster) => openTemplate(services, template, cluster),
    checkOnCluster: (uri) => checkOnCluster(services, uri),
    chooseTargetCluster: () => chooseTargetCluster(services),
    dispose: () => parts.forEach((part) => void part.dispose()),
  };
}
