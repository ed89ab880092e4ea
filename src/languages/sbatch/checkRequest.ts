import type { Finding } from '../findings';
import type { Context } from '../language';
import { checkCluster } from './checkCluster';
import { checkCounts } from './checkCounts';
import { checkGres } from './gres';
import type { Component } from './script';

/** What is wrong with all that one job asks for, by itself and on the cluster if one is known. */
export function checkRequest(component: Component, { site, cluster }: Context): Finding[] {
  const facts = component.final.has('clusters') ? undefined : cluster?.facts;
  const misspelt = checkGres(component, facts);
  const found = misspelt[0] ? misspelt : checkCounts(component, facts?.settings?.version);
  return cluster && facts ? checkCluster(component, cluster.name, facts, site, found) : found;
}
