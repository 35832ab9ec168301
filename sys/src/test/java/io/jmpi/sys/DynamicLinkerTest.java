package io.jmpi.sys;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DynamicLinkerTest {
    @Test
    void anAliasLeadsToItsTargetsFunctions() {
        String alias = "libjmpi-alias-of-m.so";
        assertThat(DynamicLinker.canLoad(alias)).isFalse();

        assertThat(DynamicLinker.addAlias(alias, "libm.so.6")).isTrue();

        assertThat(DynamicLinker.isLoaded(alias)).isTrue();
        assertThat(DynamicLinker.function(alias, "lround"))
                .isNotNull()
                .isEqualTo(DynamicLinker.function("libm.so.6", "lround"));
        assertThat(DynamicLinker.function(alias, "no_such_function")).isNull();
    }

    @Test
    void anAliasOfNothingIsRefused() {
        assertThat(DynamicLinker.addAlias("libjmpi-dangling.so", "libjmpi-absent.so.1"))
                .isFalse();
        assertThat(DynamicLinker.canLoad("libjmpi-dangling.so")).isFalse();
    }
}
