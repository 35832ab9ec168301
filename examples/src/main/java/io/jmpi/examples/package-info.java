/**
 * Small programs that check their own results, and so also test an installation. They use only the public API.
 */
package io.jmpi.examples;
