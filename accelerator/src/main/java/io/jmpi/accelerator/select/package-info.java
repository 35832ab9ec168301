/**
 * Finds the drivers that the host has or the program has loaded, and asks them where an address lies. It is the only
 * package that may use the vendors' packages.
 */
package io.jmpi.accelerator.select;
