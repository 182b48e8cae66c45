module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("qint8") {dtype = !tf_type.qint8, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.qint8>)
    %Placeholder_0, %ctl_1 = Placeholder name("quint8") {dtype = !tf_type.quint8, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.quint8>)
    %Placeholder_2, %ctl_3 = Placeholder name("qint16") {dtype = !tf_type.qint16, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.qint16>)
    %Placeholder_4, %ctl_5 = Placeholder name("quint16") {dtype = !tf_type.quint16, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.quint16>)
    %Placeholder_6, %ctl_7 = Placeholder name("qint32") {dtype = !tf_type.qint32, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.qint32>)
    %Placeholder_8, %ctl_9 = Placeholder name("float8_e4m3fn") {dtype = f8E4M3FN, shape = #tf_type.shape<*>} : () -> (tensor<*xf8E4M3FN>)
    %Placeholder_10, %ctl_11 = Placeholder name("int4") {dtype = si4, shape = #tf_type.shape<*>} : () -> (tensor<*xsi4>)
    %Placeholder_12, %ctl_13 = Placeholder name("uint4") {dtype = ui4, shape = #tf_type.shape<*>} : () -> (tensor<*xui4>)
    %Placeholder_14, %ctl_15 = Placeholder name("int2") {dtype = si2, shape = #tf_type.shape<*>} : () -> (tensor<*xsi2>)
    %Placeholder_16, %ctl_17 = Placeholder name("uint2") {dtype = ui2, shape = #tf_type.shape<*>} : () -> (tensor<*xui2>)
  }
}
