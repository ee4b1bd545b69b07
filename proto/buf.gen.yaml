version: v2
clean: true
plugins:
  - local: [node, node_modules/ts-proto/protoc-gen-ts_proto]
    out: proto/generated
    strategy: all
    opt:
      - env=both
      - esModuleInterop=true
      - oneof=unions-value
      - outputServices=grpc-js
      - outputJsonMethods=false
      - outputPartialMethods=false
      - useExactTypes=false
      - exportCommonSymbols=false
      - unrecognizedEnum=false
      - annotateFilesWithVersion=false
      - useJsTypeOverride=true
      - Mgoogle/protobuf/struct.proto=../../../../lib/grpc/json-value
