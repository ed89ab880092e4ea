#!/bin/bash
# Prints which resources the cluster counts for each job, and its federation if it has one.

set -o pipefail
scontrol show config | grep '^AccountingStorageTRES' && scontrol show federation
