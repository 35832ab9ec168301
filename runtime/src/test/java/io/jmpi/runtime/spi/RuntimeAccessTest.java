package io.jmpi.runtime.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Message;
import java.lang.invoke.MethodHandles;
import org.junit.jupiter.api.Test;

class RuntimeAccessTest {
    @Test
    void onlyTheApiCanInstallTheAccessor() throws IllegalAccessException {
        RuntimeAccess access = RuntimeAccess.RUNTIME;
        MethodHandles.Lookup own = MethodHandles.lookup();
        MethodHandles.Lookup borrowed = MethodHandles.privateLookupIn(Message.class, own);

        assertThatThrownBy(() -> RuntimeAccessHolder.install(own, access)).isInstanceOf(IllegalCallerException.class);
        assertThatThrownBy(() -> RuntimeAccessHolder.install(borrowed, access))
                .isInstanceOf(IllegalCallerException.class);
        assertThat(RuntimeAccessHolder.load()).isSameAs(access);
    }
}
