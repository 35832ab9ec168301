package io.jmpi;

import io.jmpi.runtime.coll.Call;
import java.util.List;

/** A collective call with the buffers that it was given, which are checked again each time that it starts. */
record CheckedCall(Call call, List<MpiBuffer> read, List<MpiBuffer> written) {
    Call begin() {
        for (int i = 0; i < read.size(); i++) {
            read.get(i).checkReadable();
        }
        for (int i = 0; i < written.size(); i++) {
            written.get(i).checkWritable();
        }
        return call;
    }
}
