/**
 * Chooses the provider and the NIC for an endpoint, from what fi_getinfo returns. It also holds the workarounds that
 * the shm provider needs. It may use sys and ofi.abi.
 */
package io.jmpi.ofi.provider;
