AWSTemplateFormatVersion: "2010-09-09"
Description: Serves a stage of an HTTP API under a domain of one's own.

Parameters:
  DomainName: { Type: String }
  CertificateArn: { Type: String, Description: Empty to request one and validate it in the zone. }
  HostedZoneId: { Type: String, Description: Empty where DNS is kept elsewhere. }
  Gateway: { Type: String, Description: The HTTP API's id. }
  Stage: { Type: String }

Conditions:
  NeedsCertificate: !Equals [!Ref CertificateArn, ""]
  HasZone: !Not [!Equals [!Ref HostedZoneId, ""]]

Resources:
  Certificate:
    Type: AWS::CertificateManager::Certificate
    Condition: NeedsCertificate
    Properties:
      DomainName: !Ref DomainName
      ValidationMethod: DNS
      DomainValidationOptions: [{ DomainName: !Ref DomainName, HostedZoneId: !Ref HostedZoneId }]

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - CertificateArn: !If [NeedsCertificate, !Ref Certificate, !Ref CertificateArn]
          EndpointType: REGIONAL
          SecurityPolicy: TLS_1_2

  Mapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Properties: { DomainName: !Ref Domain, ApiId: !Ref Gateway, Stage: !Ref Stage }

  Record:
    Type: AWS::Route53::RecordSet
    Condition: HasZone
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

Outputs:
  Target: { Value: !GetAtt Domain.RegionalDomainName }
