/**
 * Registers host and device memory with a domain. It chooses the registration method, falls back to the next one, and
 * caches the results. It may use sys, accelerator, ofi.abi and ofi.provider.
 */
package io.jmpi.ofi.mr;
