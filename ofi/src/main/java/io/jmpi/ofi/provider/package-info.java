/**
 * Chooses the provider and the NICs for a rank's endpoints, from what fi_getinfo returns and from the host's PCI
 * topology. It also holds the workarounds that the shm provider needs. It may use sys, accelerator and ofi.abi.
 */
package io.jmpi.ofi.provider;
