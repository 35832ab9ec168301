package io.jmpi.it;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs only under {@code bin/test --full}. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = "jmpi.test.full", matches = "true", disabledReason = "only with --full")
public @interface Full {}
