package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;

class ContextSetTest {
    @Property(seed = "1", tries = 200)
    void holdsExactlyWhatWasAdded(@ForAll @Size(max = 60) List<@LongRange(min = 0, max = 40) Long> added) {
        ContextSet set = new ContextSet();
        added.forEach(set::add);
        for (long context = -2; context <= 42; context++) {
            assertThat(set.contains(context)).isEqualTo(added.contains(context));
        }
    }
}
