package io.jmpi.runtime.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.spi.RuntimeAccess;
import org.junit.jupiter.api.Test;

class ApiBridgeTest {
    @Test
    void theApiInstallsTheBridgeAndNobodyCanReplaceIt() {
        assertThat(RuntimeAccess.mapOf(Datatype.INT).primitive()).isEqualTo(Primitive.INT);
        ApiBridge<?, ?, ?, ?, ?, ?> bridge = ApiBridge.installed();

        assertThatThrownBy(bridge::install).isInstanceOf(IllegalStateException.class);
        assertThat(ApiBridge.installed()).isSameAs(bridge);
    }
}
