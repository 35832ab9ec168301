/**
 * What the rest of jmpi knows of devices: where memory lies, and how to allocate, copy, reduce and export it. Each
 * vendor implements {@code Driver} and {@code Accelerator} in a package of its own. This package uses only {@code sys}.
 */
package io.jmpi.accelerator;
