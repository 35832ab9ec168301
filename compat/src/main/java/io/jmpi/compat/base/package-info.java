/**
 * The error classes and constants that all of this module shares. It uses only the runtime's exception types.
 */
package io.jmpi.compat.base;
